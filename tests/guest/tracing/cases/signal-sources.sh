# What is recorded of each signal that the kernel raises.
# layer: posix
signal-sources 2>&1 | cat
