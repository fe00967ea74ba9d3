//go:build purego || !(amd64 || arm64)

package kernel

func detect() []level { return []level{portable} }
