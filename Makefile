# A short front for CMake. `make test` and `make demo` first install what is missing.
PREFIX ?= /usr/local
CMAKE_FLAGS ?=
# These tests spend their time in the compilers, so sanitizers would add nothing.
PLAIN_ONLY = /every_knob|csmith|callgrind|^builds/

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

test:
	@scripts/setup build test
	@$(MAKE) --no-print-directory all sanitized
	ctest --test-dir build --output-on-failure --no-tests=error -j2 -R "$(PLAIN_ONLY)|^(launcher|project)/"
	ctest --test-dir build-sanitized --output-on-failure --no-tests=error -j2 -E "$(PLAIN_ONLY)"

lint:
	@scripts/setup build test lint
	@$(MAKE) --no-print-directory all
	scripts/lint

install: all
	cmake --install build --prefix "$(PREFIX)"

clean:
	rm -rf build build-sanitized

.PHONY: all sanitized demo test lint install clean
