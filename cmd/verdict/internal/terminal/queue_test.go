package terminal_test

import (
	"bufio"
	"io"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/operator-verdict/verdict/cmd/verdict/internal/terminal"
)

func TestEachLineOfAQueueThatNobodyReadIsWrittenLaterOrCounted(t *testing.T) {
	reader, writer := io.Pipe()
	dropped := make(chan int, 1)
	queue := terminal.NewQueue(writer, func(lines int) {
		dropped <- lines
		_ = writer.Close()
	})
	defer queue.Close()
	for range 5000 {
		_, _ = queue.Write([]byte("a line\n"))
	}

	read := 0
	for lines := bufio.NewScanner(reader); lines.Scan(); {
		read++
	}
	assert.GreaterOrEqual(t, read, 1024)
	assert.Equal(t, 5000, read+<-dropped)
}
