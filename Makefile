# A short front for CMake. `make test`, `make demo` and `make deb` first install what is missing.
PREFIX ?= /usr/local
CMAKE_FLAGS ?=
# These tests spend their time in the compilers, so sanitizers would add nothing.
PLAIN_ONLY := /every_knob|csmith|callgrind|^(builds|differential|project|package|guides|completion|limits)/|/no_loop_decision|/a_suggestion_for_any_goal|^gcc/(a_source_with|a_profile_taken)
# These repeat tunings and trainings whose code other tests run sanitized, where each takes three times as long.
PLAIN_ONLY := $(PLAIN_ONLY)|^tune/(an_earlier|a_check|honecc_ini|misbehaving|random_search|the_live_line|the_winner|sources_that)
PLAIN_ONLY := $(PLAIN_ONLY)|^refusals/(a_budget|a_build_that_compiles|a_workload_whose)|^durability/(kill_9|a_second)
PLAIN_ONLY := $(PLAIN_ONLY)|/the_other_compiler|/a_tuning_finds|/a_training_learns|/the_worst_case|/candidates_that
PLAIN_ONLY := $(PLAIN_ONLY)|^cluster/(a_killed|a_worker|only_a|a_training)
PLAIN_ONLY := $(PLAIN_ONLY)|/a_winner_must_pass|/kernels_that_need_not|/odd_names_and|/a_winner_that_fails|/ctrl_c_keeps
PLAIN_ONLY := $(PLAIN_ONLY)|/each_kind_of_decision|_as_without_it_under_decisions
PLAIN_ONLY := $(PLAIN_ONLY)|^written/(a_wrong_file|trials_are)|/the_files_of_an_application
PLAIN_ONLY := $(PLAIN_ONLY)|/make_gives_the_users|/a_batch_job|/a_kill_during|/a_winner_that_slows|/a_profile_is_taken_whatever
# The launcher is static only in the plain build.
BOTH := ^launcher/(it_|a_recipe_gives|every_form_of_call_behaves_as_without_it$$)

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
	ctest --test-dir build --output-on-failure --no-tests=error -j2 -R '$(PLAIN_ONLY)|$(BOTH)'
	ctest --test-dir build-sanitized --output-on-failure --no-tests=error -j2 -E '$(PLAIN_ONLY)'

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

.PHONY: all sanitized demo test lint coverage install deb clean
