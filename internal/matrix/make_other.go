//go:build !linux

package matrix

func adviseHuge([]byte) {}
