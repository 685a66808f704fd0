//go:build !linux

package reload

// isOpenForWriting is false, since only Linux can tell.
func isOpenForWriting(string) bool { return false }
