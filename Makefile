.PHONY: build test lint

build:
	CGO_ENABLED=0 go build -o bin/thriftserver ./cmd/thriftserver

test:
	CGO_ENABLED=0 go test ./...

lint:
	go vet ./...
	golangci-lint run
