SYMBOLS_FILES = \
	viewer/symbols/arch.c viewer/symbols/arch.h \
	viewer/symbols/binary.c viewer/symbols/binary.h \
	viewer/symbols/debug-files.c viewer/symbols/debug-files.h \
	viewer/symbols/epilogue.c viewer/symbols/epilogue.h \
	viewer/symbols/frame-rule.h \
	viewer/symbols/go-table.c viewer/symbols/go-table.h \
	viewer/symbols/instructions.c viewer/symbols/instructions.h \
	viewer/symbols/kernel-chain.c viewer/symbols/kernel-chain.h \
	viewer/symbols/loaded-image.c viewer/symbols/loaded-image.h \
	viewer/symbols/names.c viewer/symbols/names.h \
	viewer/symbols/short-names.c viewer/symbols/short-names.h \
	viewer/symbols/source-lines.c viewer/symbols/source-lines.h \
	viewer/symbols/symbol-table.c viewer/symbols/symbol-table.h \
	viewer/symbols/usdt.c viewer/symbols/usdt.h
