/** What the commands make of usage logs and past calls. */
@NullMarked
package io.olc.app.cli.logs;

import org.jspecify.annotations.NullMarked;
