/* Turns the label at the end of an OpenMP marker's text into a function and a line. */
#pragma once

#include "viewer/timeline/states/stacks.h"

typedef struct Places Places;

/* It borrows `stacks`. */
Places *places_new(Stacks *stacks);
void places_free(Places *places);

void places_define(Places *places, const DefinitionEvent *event);

/* "barrier app+0x1a2b" becomes "barrier solve (grid.c:7)". A text without a known label stays. */
Text places_spell_out(Places *places, Text text);
