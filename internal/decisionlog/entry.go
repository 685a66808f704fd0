// Package decisionlog writes and reads the decision log: one JSON line for each call.
package decisionlog

import (
	"encoding/binary"
	"encoding/hex"
	"math/rand/v2"
	"time"

	"github.com/operator-verdict/verdict/internal/contract"
)

// formatVersion is in every line. A change that an older reader would misread
// needs a new one, and the reader keeps reading all earlier ones.
const formatVersion = "1"

// lineStart begins every line of every version.
const lineStart = `{"version":`

// Entry is one call. It has a Response or an Err.
type Entry struct {
	Time     time.Time
	ID       string
	Caller   string
	Method   *contract.Method
	Revision string
	Request  contract.Request
	Response contract.Response
	Err      error

	// These are optional: Request and Response as an encoder writes them.
	RequestWire, ResponseWire []byte
}

// NewID returns an id for a call. It needs to be unique, not secret.
func NewID() string {
	var id [12]byte
	binary.BigEndian.PutUint64(id[:], rand.Uint64())  //nolint:gosec // See above.
	binary.BigEndian.PutUint32(id[8:], rand.Uint32()) //nolint:gosec // See above.
	return hex.EncodeToString(id[:])
}
