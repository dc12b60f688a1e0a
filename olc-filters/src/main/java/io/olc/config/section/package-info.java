/** One reader for each section of the file. */
@NullMarked
package io.olc.config.section;

import org.jspecify.annotations.NullMarked;
