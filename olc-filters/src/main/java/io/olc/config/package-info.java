/** Reads, validates and reloads the configuration file. */
@NullMarked
package io.olc.config;

import org.jspecify.annotations.NullMarked;
