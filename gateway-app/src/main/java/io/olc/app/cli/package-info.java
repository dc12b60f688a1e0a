/** The {@code olc} command and its subcommands. */
@NullMarked
package io.olc.app.cli;

import org.jspecify.annotations.NullMarked;
