package server

import (
	"net"
	"runtime"
	"sync"
	"weak"
)

// connections finds a call's connection, which gRPC does not show to a handler. It does not wrap
// them, since gRPC tunes only plain TCP connections, and so it learns of their end from the collector.
type connections struct {
	mu        sync.Mutex
	byAddress map[net.Addr]weak.Pointer[net.TCPConn]
}

// track returns a listener that records what it accepts.
func (c *connections) track(listener net.Listener) net.Listener {
	c.byAddress = map[net.Addr]weak.Pointer[net.TCPConn]{}
	return trackingListener{listener, c}
}

// add uses the address's pointer as the key, so a later connection from the same port has another.
func (c *connections) add(conn *net.TCPConn) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.byAddress[conn.RemoteAddr()] = weak.Make(conn)
	runtime.AddCleanup(conn, c.forget, conn.RemoteAddr())
}

func (c *connections) forget(address net.Addr) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.byAddress, address)
}

// close ends a peer's connection, if it is still there.
func (c *connections) close(address net.Addr) {
	c.mu.Lock()
	conn := c.byAddress[address].Value()
	c.mu.Unlock()
	if conn != nil {
		_ = conn.Close() // It may be closed already.
	}
}

type trackingListener struct {
	net.Listener
	connections *connections
}

func (l trackingListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if tcp, ok := conn.(*net.TCPConn); ok {
		l.connections.add(tcp)
	}
	return conn, err
}
