.PHONY: build dist test lint

build:
	CGO_ENABLED=0 go build -o bin/thriftserver ./cmd/thriftserver

dist: build
	mkdir -p dist
	tar -czf dist/skep.tar.gz --transform 's,^,skep/,' bin/thriftserver sbin conf/*.template examples docs README.md

test:
	CGO_ENABLED=0 go test ./...

lint:
	go vet ./...
	golangci-lint run
