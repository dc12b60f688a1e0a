/** YAML values that know their place in the file, and so can report a fault there. */
@NullMarked
package io.olc.config.yaml;

import org.jspecify.annotations.NullMarked;
