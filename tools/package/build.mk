# make install, uninstall, dist and deb. See docs/install.md.
.PHONY: install uninstall dist deb package-build

# These reach the packager in its environment, where spaces and quotes in them need no care.
PREFIX ?= /usr/local
export PREFIX DESTDIR

# With -B, `sudo make install` leaves no bytecode of root's in the checkout.
PACKAGER = PYTHONPATH=tools $(PYTHON) -B -m package

# Under `make -j all install`, two makes must not build the same files at once.
package-build: | $(filter all bootable,$(MAKECMDGOALS))
	@tools/install-deps run iso $(filter deb,$(MAKECMDGOALS))
	@$(MAKE) --silent $(PARALLEL) all

install dist deb: package-build
	@$(PACKAGER) $@

uninstall:
	@$(PACKAGER) $@
