package reload

import (
	"errors"
	"os"
	"syscall"
)

// isOpenForWriting asks the kernel for a read lease, which it refuses while anyone has the file
// open for writing. It is false where leases cannot be had, as for a file of another user.
func isOpenForWriting(path string) bool {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) //nolint:gosec // The user names the file.
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }() // That ends the lease too.
	_, _, errno := syscall.Syscall(syscall.SYS_FCNTL, file.Fd(), syscall.F_SETLEASE, syscall.F_RDLCK)
	return errors.Is(errno, syscall.EAGAIN)
}
