/** The benchmarks: a subcommand and a package for each. */
@NullMarked
package io.olc.bench;

import org.jspecify.annotations.NullMarked;
