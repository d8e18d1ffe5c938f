package pool

// NewScheduler is New with a budget of its own.
func NewScheduler(workers int, mode Mode, pools []Config) *Scheduler {
	return New(workers, mode, NewBudget("", unlimited), pools)
}

// NewJob is Start with the given budget.
func (s *Scheduler) NewJob(pool string, memory *Budget) *Job {
	j := s.Start(Claim{Pool: pool})
	j.Memory, memory.query = memory, memory
	return j
}

// HasPool reports whether a pool of that name is configured.
func (s *Scheduler) HasPool(name string) bool { return s.CheckChoice(Identity{}, name) == nil }
