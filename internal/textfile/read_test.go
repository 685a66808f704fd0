package textfile_test

import (
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/operator-verdict/verdict/internal/textfile"
)

func TestReadTakesUpToTheLimit(t *testing.T) {
	data, err := textfile.Read(strings.NewReader("abc"), 3)
	require.NoError(t, err)
	assert.Equal(t, "abc", string(data))

	_, err = textfile.Read(strings.NewReader("abcd"), 3)
	assert.EqualError(t, err, "is larger than the limit of 3 bytes")
}

func TestReadFileNamesTheFile(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("big.yaml", make([]byte, 1025), 0o600))

	_, err := textfile.ReadFile("big.yaml", 1024)
	require.EqualError(t, err, "big.yaml: is larger than the limit of 1 KiB")
	_, err = textfile.ReadFile(".", 1024)
	require.EqualError(t, err, ".: is a folder; name a file")
	_, err = textfile.ReadFile("gone.yaml", 1024)
	require.ErrorContains(t, err, "gone.yaml: ")
	assert.ErrorIs(t, err, fs.ErrNotExist)
}

func TestText(t *testing.T) {
	for name, tc := range map[string]struct{ data, want, err string }{
		"leaves UTF-8":                {data: "é\r\n", want: "é\r\n"},
		"drops a mark":                {data: "\uFEFFa", want: "a"},
		"drops marks of joined files": {data: "\uFEFFa\n\uFEFFb", want: "a\nb"},
		"turns lone CRs into LFs":     {data: "a\rb\r", want: "a\nb\n"},
		"reads UTF-16 LE":             {data: "\xFF\xFEa\x00\x3C\xD8\x31\xDF", want: "a🌱"},
		"reads UTF-16 BE":             {data: "\xFE\xFF\x00a\x00\xE9", want: "aé"},
		"reads UTF-16 without a mark": {data: "a\x00b\x00", want: "ab"},
		"refuses half a unit":         {data: "\xFF\xFEa", err: "damaged or cut short"},
		"refuses half a pair":         {data: "\xFF\xFE\x3C\xD8a\x00", err: "damaged or cut short"},
		"refuses UTF-32":              {data: "\xFF\xFE\x00\x00a\x00\x00\x00", err: "is UTF-32"},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := textfile.Text([]byte(tc.data))
			if tc.err != "" {
				assert.ErrorContains(t, err, tc.err)
				return
			}
			require.NoError(t, err)
			assert.Equal(t, tc.want, string(got))
		})
	}
}
