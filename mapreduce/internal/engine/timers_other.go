//go:build !linux

package engine

func slackenTimers() {}
