/* The parts of ELF that only linking needs: sections, symbols and relocations. */
#ifndef UAPI_ELF_OBJECT_H
#define UAPI_ELF_OBJECT_H

#include <uapi/elf.h>

#define SHT_SYMTAB 2
#define SHT_RELA 4
#define SHT_NOBITS 8
#define SHT_REL 9

#define SHF_WRITE 0x1
#define SHF_ALLOC 0x2
#define SHF_EXECINSTR 0x4
#define SHF_TLS 0x400

struct elf_section {
	uint32_t name, type;
	uint64_t flags, addr, offset, size;
	uint32_t link, info;
	uint64_t addralign, entsize;
};

#define SHN_UNDEF 0
#define SHN_ABS 0xfff1
#define STB_LOCAL 0
#define STB_WEAK 2
#define STT_OBJECT 1
#define STT_FUNC 2

struct elf_symbol {
	uint32_t name;
	uint8_t type : 4, binding : 4, other;
	uint16_t section;
	uint64_t value, size;
};

#define R_X86_64_NONE 0
#define R_X86_64_64 1
#define R_X86_64_PC32 2
#define R_X86_64_PLT32 4
#define R_X86_64_32 10
#define R_X86_64_32S 11
#define R_X86_64_PC64 24

struct elf_relocation {
	uint64_t offset;
	uint32_t type, symbol;
	int64_t addend;
};

_Static_assert(sizeof(struct elf_section) == 64, "Elf64_Shdr");
_Static_assert(sizeof(struct elf_symbol) == 24, "Elf64_Sym");
_Static_assert(sizeof(struct elf_relocation) == 24, "Elf64_Rela");

#endif
