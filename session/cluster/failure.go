package cluster

import (
	"cmp"
	"context"
	"regexp"
	"strings"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"skep/sql/sqlerr"
)

var (
	// classPrefix and stateSuffix are what sqlerr.Error puts around a message again.
	classPrefix = regexp.MustCompile(`^\[[A-Z][A-Z0-9_.]*\] `)
	stateSuffix = regexp.MustCompile(` SQLSTATE: [0-9A-Z]{5}`)
	// afterMessage starts the plan or the stack that Spark appends.
	afterMessage = regexp.MustCompile(`(?s);\n.*|\n\tat .*`)
)

// failure gives a call's error the class that Spark gave it, or says that the cluster cannot be reached.
func (s *Session) failure(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		s.broken = true
		return context.Cause(ctx)
	}
	failed := status.Convert(err)
	for _, detail := range failed.Details() {
		info, ok := detail.(*errdetails.ErrorInfo)
		if !ok {
			continue
		}
		name := info.GetMetadata()["errorClass"]
		if strings.HasPrefix(name, "INVALID_HANDLE") {
			return s.unavailable("it no longer has this session or statement (" + name + ")")
		}
		message := strings.TrimSpace(afterMessage.ReplaceAllString(failed.Message(), ""))
		if name == "" || strings.HasPrefix(name, "_LEGACY") {
			return sqlerr.Unclassified.Errorf("%s", cmp.Or(message, info.GetReason()))
		}
		class := sqlerr.Class{Name: name, State: cmp.Or(info.GetMetadata()["sqlState"], "HY000")}
		return class.Errorf("%s", stateSuffix.ReplaceAllString(classPrefix.ReplaceAllString(message, ""), ""))
	}
	switch failed.Code() {
	case codes.Unauthenticated, codes.PermissionDenied:
		return s.unavailable("it refuses the token in its address: " + failed.Message())
	case codes.ResourceExhausted:
		s.broken = true
		return sqlerr.Unclassified.Errorf("A message to or from the Spark cluster is too large: %s", failed.Message())
	}
	return s.unavailable(failed.Message())
}

func (s *Session) unavailable(why string) error {
	s.broken = true
	return sqlerr.ClusterUnavailable.Errorf("The Spark cluster at %s cannot be used: %s.", s.client.Name(), strings.TrimSuffix(why, "."))
}
