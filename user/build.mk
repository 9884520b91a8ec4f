# The userland: static programs on musl, staged with the rest of the root filesystem.
#
# user/bin/NAME.c becomes /bin/NAME, and so does any other folder user/NAME/ of C files, except that
# init goes to /init and lib is linked into every program. The linker drops what one does not use.

USER_CC ?= $(if $(FOREIGN_HOST),x86_64-linux-musl-gcc,musl-gcc)
USER_CFLAGS := -std=gnu11 -D_GNU_SOURCE -Iuser -idirafter include -Os -Wall -Wextra -Werror \
	-Wshadow -Wmissing-prototypes -fno-pie -ffunction-sections -fdata-sections \
	-fno-asynchronous-unwind-tables -march=x86-64 -mtune=generic
USER_LDFLAGS := -static -no-pie -s -Wl,--gc-sections,--build-id=none,-z,noseparate-code,-z,norelro

USER_SOURCES := $(call built,$(wildcard user/*/*.c))
USER_HEADERS := $(sort $(wildcard user/*/*.h))

user_objects = $(patsubst %.c,$(BUILD)/%.o,$(filter user/$(1)/%,$(USER_SOURCES)))
user_output := $(BUILD)/user/programs
user_utilities := $(patsubst user/bin/%.c,%,$(filter user/bin/%,$(USER_SOURCES)))
user_folders := $(filter-out bin lib,$(patsubst user/%/,%,$(sort $(dir $(USER_SOURCES)))))
user_programs := $(addprefix $(user_output)/,$(user_utilities) $(user_folders))
user_modules := lib/modules/$(KERNEL_RELEASE)
# What other systems load for dtrace's providers, so modprobe finds them built in.
dtrace_modules := dtrace sdt systrace profile $(if $(filter probes,$(BUILT_LAYERS)),fbt)
user_directories := bin dev etc $(user_modules) proc root sys tmp usr/bin var var/tmp

$(USER_SOURCES:%.c=$(BUILD)/%.o): $(BUILD)/%.o: %.c user/build.mk
	@mkdir -p $(@D)
	$(USER_CC) $(USER_CFLAGS) -MMD -MP -c -o $@ $<

$(foreach name,$(user_utilities),$(eval $(user_output)/$(name): $(BUILD)/user/bin/$(name).o))
$(foreach name,$(user_folders),$(eval $(user_output)/$(name): $(call user_objects,$(name))))

$(user_programs): $(call user_objects,lib)
	@mkdir -p $(@D)
	$(USER_CC) $(USER_LDFLAGS) -o $@ $^

# A folder's time changes when a file leaves it, which must take the program out of the image too.
$(BUILD)/root.stamp: $(user_programs) user/bin/. user/etc/hosts $(SAMPLE_MODULES) samples/modules/. \
		$(BUILD)/layers
	@rm -rf $(BUILD)/root
	@install -d -m 755 $(BUILD)/root $(addprefix $(BUILD)/root/,$(user_directories))
	@chmod 1777 $(BUILD)/root/tmp $(BUILD)/root/var/tmp
	@install -m 755 $(filter-out %/init,$(user_programs)) $(BUILD)/root/bin
	@install -m 755 $(user_output)/init $(BUILD)/root
	@ln -s ../../bin/env $(BUILD)/root/usr/bin
	@install -m 644 user/etc/hosts $(BUILD)/root/etc
ifneq ($(filter dtrace,$(user_folders)),)
	@install -d -m 755 $(BUILD)/root/usr/sbin
	@ln -s ../../bin/dtrace $(BUILD)/root/usr/sbin
	@printf 'kernel/dtrace/%s.ko\n' $(dtrace_modules) >$(BUILD)/root/$(user_modules)/modules.builtin
endif
	@for module in $(notdir $(SAMPLE_MODULES)); do \
		$(KERNEL_OBJCOPY) --strip-debug $(BUILD)/modules/$$module \
			$(BUILD)/root/$(user_modules)/$$module || exit; \
	done
	@touch $@

-include $(USER_SOURCES:%.c=$(BUILD)/%.d)
