package decisionlog

import (
	"context"
	"io"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/operator-verdict/verdict/internal/contract"
)

// Recorder is a connection that logs each answer before it returns it. Unlike a
// Writer it waits for the disk, as a command can. It takes one call at a time.
type Recorder struct {
	grpc.ClientConnInterface
	Out    io.Writer
	Caller string
	// Err is the first failure to write.
	Err error
}

// Invoke implements grpc.ClientConnInterface.
func (r *Recorder) Invoke(ctx context.Context, path string, args, reply any, opts ...grpc.CallOption) error {
	err := r.ClientConnInterface.Invoke(ctx, path, args, reply, opts...)
	if r.Err != nil || err != nil && status.Code(err) != codes.InvalidArgument {
		return err // Only what the rules said is worth replaying.
	}
	response := reply.(contract.Response)
	entry := Entry{
		Time: time.Now(), ID: NewID(), Caller: r.Caller, Method: contract.Find(path),
		Revision: response.GetPolicy().GetRevision(), Request: args.(contract.Request), Response: response, Err: err,
	}
	line, writeErr := entry.encode()
	if writeErr == nil {
		_, writeErr = r.Out.Write(append(line, "}\n"...))
	}
	r.Err = writeErr
	return err
}
