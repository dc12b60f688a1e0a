/** The gateway as its operators see it: commands, the admin API and reloads. */
@NullMarked
package io.olc.app.gateway.admin;

import org.jspecify.annotations.NullMarked;
