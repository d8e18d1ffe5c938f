.PHONY: build dist test lint

export CGO_ENABLED ?= 0

build:
	go build -o bin/thriftserver ./cmd/thriftserver

dist: build
	mkdir -p dist
	tar -czf dist/skep.tar.gz --transform 's,^,skep/,' bin/thriftserver sbin conf/*.template examples docs README.md

test:
	go test ./...

lint:
	go vet ./...
	golangci-lint run
