GOLANGCI_LINT_VERSION := v2.15.0
GOLANGCI_LINT := $(CURDIR)/bin/golangci-lint-$(GOLANGCI_LINT_VERSION)
GOVULNCHECK_VERSION := v1.11.0
GOVULNCHECK := $(CURDIR)/bin/govulncheck-$(GOVULNCHECK_VERSION)
APIDIFF_VERSION := v0.0.0-20261211212107-2c960c75c82f
APIDIFF := $(CURDIR)/bin/apidiff-$(APIDIFF_VERSION)
KUBERNETES_VERSIONS := v0.36.6 v0.37.2
KUBERNETES_MODULES := api apimachinery client-go component-helpers apiextensions-apiserver apiserver
SEQUENCES := 2000
SCENARIOS := 50000
STRESS_SCALE := 10
REPLACEMENTS := 1000000
FUZZ_TIME := 30s
NEED_CLUSTER = @test -n "$$FAKECLUSTER_CONFORMANCE_KUBECONFIG" || { echo "set FAKECLUSTER_CONFORMANCE_KUBECONFIG to the kubeconfig of a disposable cluster" >&2; exit 2; }

.PHONY: stress memory demo soak zoo fuzz test race vet lint vulncheck apidiff outside bench peers compat conformance portable kubelet-exec differential kubectl browser

# Drain a node of a small example cluster.
demo:
	@go run ./cmd/fakecluster drain -f examples/manifests/shop.yaml --nodes 3 node-1

# examples/ is a module of its own, so each of these runs twice.
test:
	go test ./...
	go -C examples test ./...

race:
	go test -race -timeout 30m ./...
	go -C examples test -race ./...

vet:
	go build ./... && go vet ./...
	go -C examples build ./... && go -C examples vet ./...

lint: $(GOLANGCI_LINT)
	$(GOLANGCI_LINT) run ./...
	cd examples && $(GOLANGCI_LINT) run ./...

$(GOLANGCI_LINT):
	GOBIN=$(CURDIR)/bin go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)
	mv bin/golangci-lint $@

# Look for known vulnerabilities that our code reaches. VULNDB is the URL of another database than govulncheck's own.
vulncheck: $(GOVULNCHECK)
	status=0; for module in . examples; do $(GOVULNCHECK) -C $$module $(VULNDB:%=-db %) ./... || status=$$?; done; exit $$status

$(GOVULNCHECK):
	GOBIN=$(CURDIR)/bin go install golang.org/x/vuln/cmd/govulncheck@$(GOVULNCHECK_VERSION)
	mv bin/govulncheck $@

# Compare the public packages with those at the commit BASE, and fail on an incompatible change.
apidiff: $(APIDIFF)
	@.ci/apidiff $(APIDIFF) '$(BASE)'

$(APIDIFF):
	GOBIN=$(CURDIR)/bin go install golang.org/x/exp/cmd/apidiff@$(APIDIFF_VERSION)
	mv bin/apidiff $@

# Fetch the last commit by git into a module outside the checkout, pass the README's test there, and install the command.
outside:
	.ci/outside $(KUBERNETES_VERSIONS)

# BENCH_FLAGS=-bench.full adds the clusters of 5,000 nodes.
bench:
	@go test ./sim -run '^$$' -bench . -benchtime 2s -benchmem -timeout 60m $(BENCH_FLAGS)
	@cd props && go test -run '^TestDrainScenarioCost$$' -cost.scenarios 2000
	@go test ./props/rehearsal -run '^$$' -bench . -benchtime 1x -timeout 60m $(BENCH_FLAGS)
	@FAKECLUSTER_PEER_KUBECONFIG= FAKECLUSTER_PEER_UP= FAKECLUSTER_PEER_DOWN= FAKECLUSTER_PEER_PIDS= $(MAKE) -s peers

# Time the same work here and on a real control plane. examples/peers/doc.go says how to name one.
# PEERS_FLAGS changes the sizes: '-nodes 20 -pods 600 -peer-rounds 1'.
peers:
	@cd examples/peers && go test -timeout 120m -run '^TestPeers$$' -peers $(PEERS_FLAGS)

# Hold our own drain, start-up status and simulator to their properties. FAKECLUSTER_SEED picks other scenarios.
soak:
	go test ./props -count=1 -timeout 240m -v -run '^TestOur(Drain|Startup|Simulator)$$' -rapid.checks $(SCENARIOS)

# Print the table in docs/zoo.md, and check that the generators meet every situation often enough.
zoo:
	go test ./props -count=1 -timeout 120m -v -run '^TestZoo' -zoo.seeds 20
	go test ./props -count=1 -timeout 30m -run 'TestDrains(Meet|Aim)|TestGenerated' -gen.examples 5000

# Run the tests of concurrency for longer, with the race detector.
stress:
	go test -race -count=1 -timeout 60m ./conformance/stress -stress.scale $(STRESS_SCALE)

# Replace many pods in every way, and check that nothing is left behind.
memory:
	go test -count=1 -timeout 240m -v -run '^TestMemory' ./conformance/limits -limits.pods $(REPLACEMENTS)

# Run each fuzz target in turn. Go would otherwise spend all the time on minimizing inputs that merely reach new code.
fuzz:
	set -e; grep -r --include '*_test.go' --exclude-dir examples -o '^func Fuzz[A-Za-z]*' . | sort | while IFS=': ' read -r file _ target; do \
		echo "$$target"; go test "$$(dirname "$$file")" -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZ_TIME) -fuzzminimizetime 5x; \
	done
	go test ./conformance/limits -count=1 -run '^TestDrawnPatches$$' -limits.patches 20000

# Test against newer Kubernetes libraries, leaving go.mod as it is.
compat:
	@mkdir -p bin
	set -e; for version in $(KUBERNETES_VERSIONS); do \
		cp go.mod bin/compat.mod; cp go.sum bin/compat.sum; \
		go get -modfile=bin/compat.mod $(KUBERNETES_MODULES:%=k8s.io/%@$$version); \
		go test -modfile=bin/compat.mod -mod=mod ./...; \
	done

# Record a real cluster's answers again. See docs/development.md.
conformance: portable
	$(NEED_CLUSTER)
	go test ./conformance -count=1 -timeout 240m -run '^TestRecord$$'
	go test ./conformance -count=1 -run '^TestReplay$$'
	go test ./scheduler -count=1 -timeout 60m -run '^TestRecordRandomClusters$$'
	go test ./scheduler -count=1 -v -run '^TestRandomClusters$$'
	go build -o bin/fakecluster ./cmd/fakecluster
	FAKECLUSTER_COMMAND=$(CURDIR)/bin/fakecluster go test ./conformance/rehearsals -count=1 -timeout 60m

# Run the tests of the runners and the drain on a real control plane with KWOK.
portable:
	$(NEED_CLUSTER)
	go test ./conformance/portable -count=1 -timeout 60m -parallel 8

# Run the StatefulSet exec checks on a real kubelet. See docs/development.md.
kubelet-exec:
	@test -n "$$FAKECLUSTER_KUBELET_KUBECONFIG" || { echo "set FAKECLUSTER_KUBELET_KUBECONFIG to the kubeconfig of a disposable cluster with a real kubelet" >&2; exit 2; }
	go test ./conformance/portable -count=1 -timeout 30m -v -run '^TestExec'

# Send random sequences of calls to a real API server and to the simulator. See docs/development.md.
differential:
	$(NEED_CLUSTER)
	go test ./conformance -count=1 -timeout 60m -v -run '^TestDifferential$$' -rapid.checks $(SEQUENCES)

# Drive "fakecluster serve" with the kubectl that FAKECLUSTER_KUBECTL names, or else the one on PATH.
kubectl:
	FAKECLUSTER_KUBECTL="$${FAKECLUSTER_KUBECTL:-kubectl}" go test ./cmd/fakecluster -count=1 -run '^TestKubectl$$'

# Open timelines in the Chromium or Chrome that FAKECLUSTER_CHROMIUM names, or else chromium on PATH.
# PICTURE=docs/timeline.png also makes the README's picture again.
browser:
	FAKECLUSTER_CHROMIUM="$${FAKECLUSTER_CHROMIUM:-chromium}" go test ./internal/timeline -count=1 -timeout 4m -v -run '^TestBrowser' -picture '$(abspath $(PICTURE))'
