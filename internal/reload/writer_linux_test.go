package reload_test

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/operator-verdict/verdict/internal/reload"
	"github.com/operator-verdict/verdict/internal/testutil/testpki"
	"github.com/operator-verdict/verdict/policy"
)

func TestHalfAFileIsNotTakenHoweverLongItsWriterStalls(t *testing.T) {
	path := testpki.Write(filepath.Join(t.TempDir(), "token"), []byte("old"))
	token, err := reload.Token(path)
	require.NoError(t, err)
	writer, err := os.Create(path)
	require.NoError(t, err)
	_, err = writer.WriteString("first-half")
	require.NoError(t, err)

	var reported []string
	for range 10 {
		if _, err := token.Poll(); err != nil {
			reported = append(reported, err.Error())
		}
	}
	assert.Equal(t, "old", *token.Get())
	assert.Equal(t, []string{path + ": is still open for writing, and may be incomplete"}, reported)

	_, err = writer.WriteString("-second-half")
	require.NoError(t, err)
	require.NoError(t, writer.Close())
	for range 2 {
		_, err = token.Poll()
		require.NoError(t, err)
	}
	assert.Equal(t, "first-half-second-half", *token.Get())
}

// finishOnLog is a log whose first line makes a stalled writer go on.
type finishOnLog struct{ file *os.File }

func (f finishOnLog) Write(line []byte) (int, error) {
	_, err := f.file.WriteString("serial: 7\n")
	return len(line), errors.Join(err, f.file.Close())
}

func TestTheStartWaitsForAPolicyThatIsBeingWritten(t *testing.T) {
	writer, err := os.Create(filepath.Join(t.TempDir(), "policy.yaml"))
	require.NoError(t, err)
	_, err = writer.WriteString("apiVersion: verdict/v1\nkind: Policy\n")
	require.NoError(t, err)

	var used *policy.Policy
	logger := slog.New(slog.NewTextHandler(finishOnLog{writer}, nil))
	_, err = reload.Policy(writer.Name(), policy.Parse, func(p *policy.Policy) { used = p }, logger)
	require.NoError(t, err)
	assert.EqualValues(t, 7, used.Serial())
}
