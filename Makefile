# A short front for CMake. `make test`, `make demo` and `make deb` first install what is missing.
PREFIX ?= /usr/local
CMAKE_FLAGS ?=

all:
	@scripts/setup --check build
	cmake -S . -B build -G Ninja $(CMAKE_FLAGS)
	cmake --build build

sanitized:
	cmake -S . -B build-sanitized -G Ninja -DHONECC_SANITIZE=ON $(CMAKE_FLAGS)
	cmake --build build-sanitized

demo:
	@scripts/setup build
	@$(MAKE) --no-print-directory all
	@scripts/demo

# tests/CMakeLists.txt explains the labels.
test:
	@scripts/setup build test
	@$(MAKE) --no-print-directory all sanitized
	ctest --test-dir build --output-on-failure --no-tests=error -j5 -L plain
	ctest --test-dir build-sanitized --output-on-failure --no-tests=error -j5 -L sanitized

test-quick:
	@scripts/setup build test
	@$(MAKE) --no-print-directory all
	ctest --test-dir build --output-on-failure --no-tests=error -j5 -L quick

lint:
	@scripts/setup build test lint
	@$(MAKE) --no-print-directory all
	scripts/lint

coverage:
	@scripts/setup build test
	scripts/coverage $(if $(TESTS),-R '$(value TESTS)')

install: all
	cmake --install build --prefix "$(patsubst ~/%,$(HOME)/%,$(PREFIX))"

deb:
	@scripts/setup build deb
	@$(MAKE) --no-print-directory all
	packaging/deb build

clean:
	rm -rf build build-sanitized build-coverage

.PHONY: all sanitized demo test test-quick lint coverage install deb clean
