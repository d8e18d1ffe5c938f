package storage

import "context"

type waiterKey struct{}

// WithWaiter returns a context under which a read that waits for the network does so within wait,
// so that the caller can give up its worker meanwhile. The context serves one goroutine.
func WithWaiter(ctx context.Context, wait func(func()) error) context.Context {
	return context.WithValue(ctx, waiterKey{}, wait)
}

// Wait runs something that waits for the network.
func Wait(ctx context.Context, work func()) error {
	if wait, ok := ctx.Value(waiterKey{}).(func(func()) error); ok {
		return wait(work)
	}
	work()
	return nil
}
