package delta

import (
	"context"
	"encoding/json"
	"slices"
	"sort"
	"time"

	"skep/sql/sqlerr"
	"skep/storage/lake"
)

// commits lists those up to this version that the log still has.
func (s *snapshot) commits(ctx context.Context) ([]logged, error) {
	found, err := s.log.list(ctx)
	return slices.DeleteFunc(found.commits, func(c logged) bool { return c.version > s.version }), err
}

// timeOf is that of a commit's file, unless the table keeps it within.
func (s *snapshot) timeOf(ctx context.Context, c logged) (time.Time, error) {
	if !s.flag(commitTimestamps) || c.version < s.number(timestampsSince, 0) {
		return c.time, nil
	}
	commit, err := s.log.summarize(ctx, c.version)
	if err != nil {
		return c.time, err
	} else if commit.info.InCommitTimestamp == nil {
		return c.time, sqlerr.DeltaStateRecoverError.Errorf("%s lacks its inCommitTimestamp.", s.log.commit(c.version))
	}
	return time.UnixMilli(*commit.info.InCommitTimestamp), nil
}

func (s *snapshot) VersionAt(ctx context.Context, at time.Time) (int64, error) {
	commits, err := s.commits(ctx)
	if err != nil {
		return 0, err
	}
	// A copy of the table has files that are younger than the times within its later commits.
	if since := slices.IndexFunc(commits, func(c logged) bool { return c.version >= s.number(timestampsSince, 0) }); s.flag(commitTimestamps) && since > 0 {
		if first, err := s.timeOf(ctx, commits[since]); err != nil {
			return 0, err
		} else if !at.Before(first) {
			commits = commits[since:]
		}
	}
	exact := false
	n := sort.Search(len(commits), func(i int) bool {
		committed, readErr := s.timeOf(ctx, commits[i])
		if exact = exact || committed.Equal(at); readErr != nil {
			err = readErr
		}
		return committed.After(at)
	})
	switch {
	case err != nil:
		return 0, err
	case n == 0:
		return 0, sqlerr.DeltaTimestampTooEarly.Errorf("The log of %s has no commit from that early. DESCRIBE HISTORY lists them.", s.log.root)
	case n == len(commits) && !exact: // the answer could still change
		return 0, sqlerr.DeltaTimestampTooLate.Errorf("That is after the last commit of %s. Use VERSION AS OF %d, or no AS OF.", s.log.root, s.version)
	}
	return commits[n-1].version, nil
}

func texts(raw map[string]json.RawMessage) map[string]string {
	all := map[string]string{}
	for key, value := range raw {
		all[key] = textOf(value)
	}
	return all
}

func (s *snapshot) History(ctx context.Context, limit int) (history []lake.Commit, err error) {
	commits, err := s.commits(ctx)
	if err != nil {
		return nil, err
	}
	for _, c := range slices.Backward(commits[max(len(commits)-limit, 0):]) {
		commit, err := s.log.summarize(ctx, c.version)
		if err != nil {
			return nil, err
		}
		at, err := s.timeOf(ctx, c)
		if err != nil {
			return nil, err
		}
		info := commit.info
		history = append(history, lake.Commit{
			Version: c.version, Time: at, User: info.UserName, Operation: info.Operation, Parameters: texts(info.Parameters), Metrics: texts(info.Metrics),
			ReadVersion: info.ReadVersion, Isolation: info.IsolationLevel, Engine: info.EngineInfo, BlindAppend: info.IsBlindAppend,
		})
	}
	return history, nil
}
