# What is recorded of each signal that the kernel raises.
signal-sources 2>&1 | cat
