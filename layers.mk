# The optional layers. Each line has a name, the layers that it needs, and its folders and files.
# Whatever no line has is the base. A file that two layers have is built if either is.
#
# LAYERS chooses some, and with them those that they need. It is all of them unless it is set.

layer = $(eval ALL_LAYERS += $(1))$(eval needs_$(1) := $(2))$(eval paths_$(1) := $(3))

LOADED_CODE := kernel/lib/licence.c kernel/lib/symbol_sets.c kernel/mm/vmalloc_code.c
EVENT_SOURCES := include/kernel/event_sources.h kernel/tracing/event_sources.c

$(call layer,analysis,,fs/debugfs/analysis/ kernel/tracing/port_analysis.c \
	$(addprefix kernel/trace/,filter/ trigger/ hist/ synth/ dynamic.c tombstone.c text/parse_names.c))
$(call layer,posix,,kernel/posix/ $(addprefix kernel/mm/,madvise.c mlock.c mremap.c regions.c futex_key.c) \
	$(addprefix fs/proc/,task_memory.c task_namespaces.c task_status.c) fs/vfs/chown.c \
	fs/vfs/anonymous.c \
	kernel/sched/policy.c kernel/sched/task_stack.c fs/proc/task_sched.c arch/x86_64/irq_counts.c \
	fs/pipe/splice.c fs/poll/select.c arch/x86_64/topology.c arch/x86_64/cpuinfo.c)
$(call layer,capture,posix,fs/debugfs/capture/ kernel/trace/legend.c kernel/trace/ring/ring_span.c)
$(call layer,net,,kernel/net/ fs/vfs/anonymous.c include/trace/events/net.h user/bin/ping.c)
$(call layer,modules,,kernel/module/ include/trace/events/module.h \
	include/trace/events/timer_list.h $(LOADED_CODE) \
	$(addprefix kernel/trace/,image.c registration.c tombstone.c text/parse_names.c) \
	kernel/trace/printk/ kernel/trace/legend.c \
	arch/x86_64/nmi_register.c kernel/time/cancel_range.c \
	include/linux/ kernel/process/kthread.c \
	samples/modules/ user/modprobe/ user/bin/insmod.c user/bin/lsmod.c user/bin/rmmod.c)
$(call layer,perf,analysis posix,kernel/perf/ kernel/trace/tap.c kernel/sched/deferred_wake.c \
	arch/x86_64/stack_trace_user.c $(EVENT_SOURCES))
$(call layer,bpf,perf,kernel/bpf/ arch/x86_64/bpf/ include/trace/events/bpf_trace.h \
	$(LOADED_CODE) kernel/mm/vm_object_filled.c user/dtrace/)
$(call layer,functions,,kernel/functions/ arch/x86_64/functions/ fs/debugfs/functions/ \
	$(addprefix kernel/trace/,function/ filter/glob.c trigger/snapshot_hold.c text/parse_names.c))
$(call layer,probes,functions analysis,kernel/probes/ arch/x86_64/probes/ fs/debugfs/probes/ \
	kernel/trace/tap.c kernel/mm/vmalloc_code.c arch/x86_64/stack_trace_user.c $(EVENT_SOURCES))
$(call layer,block,,kernel/block/ include/kernel/block.h include/uapi/block.h \
	include/trace/events/block.h kernel/posix/sync.c)
$(call layer,latency,functions,kernel/latency/ arch/x86_64/latency/ fs/debugfs/latency/)

LAYERS ?= $(ALL_LAYERS)

ifneq ($(filter-out $(ALL_LAYERS),$(LAYERS)),)
$(error no layer $(filter-out $(ALL_LAYERS),$(LAYERS)); LAYERS takes any of: $(ALL_LAYERS))
endif

with_needs = $(foreach name,$(1),$(name) $(call with_needs,$(needs_$(name))))
BUILT_LAYERS := $(filter $(call with_needs,$(LAYERS)),$(ALL_LAYERS))

patterns_of = $(foreach name,$(1),$(addsuffix %,$(paths_$(name))))

# A layer's files that are of use only with some other layers, and are left out without those.
# They may use those layers too.
only_with = $(eval JOINT_FILES += $(foreach name,$(1),$(addsuffix :$(name),$(2))))$(if $(filter-out $(BUILT_LAYERS),$(1)),$(2))
LEFT_OUT := $(call only_with,modules probes,kernel/probes/registered.c samples/modules/kprobe-sample.c)
LEFT_OUT += $(call only_with,modules latency,kernel/latency/exports.c)
LEFT_OUT += $(call only_with,bpf probes,kernel/bpf/function_link.c kernel/bpf/btf/arguments.c)

# Those of some files that are in this build.
built = $(sort $(filter-out $(call patterns_of,$(ALL_LAYERS)),$(1)) \
	$(filter-out $(LEFT_OUT),$(filter $(call patterns_of,$(BUILT_LAYERS)),$(1))))

# A recipe that keeps a file's time, and so rebuilds nothing, unless a command's output is new.
# Two makes may run it at once.
write_if_changed = mkdir -p $(@D) && new=$@.$$$$.new && { $(1); } >$$new && \
	if cmp -s $$new $@; then rm $$new; else mv $$new $@; fi

# For the tools and the tests: a line for each layer of the build, as NAME: NEEDS: PATHS.
$(BUILD)/layers: FORCE
	@$(call write_if_changed,$(foreach name,$(BUILT_LAYERS), \
		echo '$(name): $(needs_$(name)): $(paths_$(name))';) :)

.PHONY: FORCE size
size: $(BUILD)/tracekern.elf
	@$(PYTHON) tools/layers.py size $(BUILD)
