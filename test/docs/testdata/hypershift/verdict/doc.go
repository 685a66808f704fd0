// Package verdict is the one that the manual tells HyperShift to add. Its code is the manual's.
package verdict
