# The ISO boots under each firmware whose GRUB is installed: grub-pc-bin, grub-efi-amd64-bin.

$(BUILD)/tracekern.iso: iso/grub.cfg $(BUILD)/tracekern.elf $(BUILD)/initramfs.cpio
	rm -rf $(BUILD)/iso
	mkdir -p $(BUILD)/iso/boot/grub
	cp iso/grub.cfg $(BUILD)/iso/boot/grub/
	cp $(BUILD)/tracekern.elf $(BUILD)/initramfs.cpio $(BUILD)/iso/boot/
	grub-mkrescue --fonts= --locales= --themes= -o $@ $(BUILD)/iso -volid TRACEKERN \
		2>$(BUILD)/iso.log || { cat $(BUILD)/iso.log >&2; exit 1; }
