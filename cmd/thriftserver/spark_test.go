package main

import (
	"testing"
)

// takeTurns has each of two servers of one metastore read and change what the other created. The first one's answers are right.
func takeTurns(t *testing.T, first, second sqlServer, a, b warehouse) []string {
	a.create(t, first)
	b.create(t, second)
	want := a.answers(t, first)
	a.gives(t, want, second)
	b.gives(t, want, first, second)
	a.change(t, second)
	b.change(t, first)
	want = b.answers(t, first)
	a.gives(t, want, first, second)
	b.gives(t, want, second)
	return want
}
