# Written by honecc export, for @COMPILER@ on @TARGET@. Under another compiler it changes nothing.
# Include it in a release build, or build with: MAKEFILES=/path/to/honecc.mk make
ifndef honecc_folder
honecc_folder := '$(subst ','\'',$(abspath $(dir $(lastword $(MAKEFILE_LIST)))))'
honecc_compile = @MAKE_COMPILE@
honecc_tuned_link = @MAKE_LINK@

# Only these links have been checked with the flags.
honecc_tuned_links = @TUNED_LINKS@
honecc_link = $(if $(filter $(honecc_tuned_links),$(notdir $@)),$(honecc_tuned_link),@OTHER_LINK@)
honecc_program = @PROGRAM@
honecc_program_flags = @MAKE_PROGRAM_LINK@
honecc_program_link = $(if $(filter $(honecc_program),$(notdir $@)),$(honecc_program_flags))

# With the flags, these sources could behave differently.
honecc_left_alone = @LEFT_ALONE@

# Each compiler is asked once, when a rule first needs it.
honecc_identity = $(shell echo @VERSION_MACROS@ | $1 -E -P -x c - 2>/dev/null; $1 -dumpmachine 2>/dev/null)
honecc_fits = $(findstring <@VERSION_NUMBERS@ @TARGET@>,<$(strip $(call honecc_identity,$1))>)
honecc_CC = $(eval honecc_CC := $$(call honecc_fits,$$(CC)))$(honecc_CC)
honecc_CXX = $(eval honecc_CXX := $$(call honecc_fits,$$(CXX)))$(honecc_CXX)

# What a rule does is told from its target and its prerequisites.
honecc_sources = $(filter %.c %.cc %.cpp %.cxx %.c++ %.C,$^)
honecc_is_tuned = $(if $(filter $(honecc_left_alone),$(notdir $(honecc_sources))),,$(honecc_sources))
honecc_links = $(if $(filter %.o %.lo %.a,$@),,$(filter %.o %.lo %.a %.la,$^)$(honecc_sources))
honecc_flags = $(if $(honecc_is_tuned),$(honecc_compile)) $(if $(honecc_links),$(honecc_link))

%: private override CFLAGS += $(if $(honecc_CC),$(honecc_flags))
%: private override CXXFLAGS += $(if $(honecc_CXX),$(honecc_flags))
%: private override LDFLAGS += $(if $(honecc_links),$(if $(honecc_@LINK_DRIVER@),$(honecc_link) $(honecc_program_link)))
endif
