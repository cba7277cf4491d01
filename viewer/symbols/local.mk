SYMBOLS_FILES = \
	viewer/symbols/arch.c viewer/symbols/arch.h \
	viewer/symbols/binary.c viewer/symbols/binary.h \
	viewer/symbols/kernel-chain.c viewer/symbols/kernel-chain.h \
	viewer/symbols/names.c viewer/symbols/names.h \
	viewer/symbols/source-lines.c viewer/symbols/source-lines.h \
	viewer/symbols/symbol-table.c viewer/symbols/symbol-table.h
