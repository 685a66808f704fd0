package server_test

import (
	"context"
	"fmt"
	"log"
	"log/slog"

	"github.com/operator-verdict/verdict/clients"
	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/server"
)

func Example() {
	s, err := server.New(server.Config{Listen: "127.0.0.1:0", Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		log.Fatal(err)
	}
	ctx, stop := context.WithCancel(context.Background())
	stopped := make(chan error)
	go func() { stopped <- s.Serve(ctx) }()

	conn, err := clients.Dial(s.Addr())
	if err != nil {
		log.Fatal(err)
	}
	request := &verdictv1.DecideShootRequest{Shoot: &verdictv1.Shoot{Name: "fern"}}
	response, err := verdictv1.NewShootServiceClient(conn).DecideShoot(ctx, request)
	fmt.Println(response.GetDecision().GetMessage(), err)

	stop()
	fmt.Println(<-stopped, conn.Close())
	// Output:
	// the Shoot has no Worker <nil>
	// <nil> <nil>
}
