package reload_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/operator-verdict/verdict/internal/reload"
	"github.com/operator-verdict/verdict/internal/testutil/testpki"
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
