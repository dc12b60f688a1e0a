package io.olc.app.admin;

import reactor.netty.http.server.HttpServerRoutes;

/**
 * A bean that serves paths on the admin port, behind its guard. Handlers run on the admin port's one thread, so they
 * must not block. One that fails with an {@link AdminException} is answered with its status and message.
 */
public interface AdminRoutes {
    void addTo(HttpServerRoutes routes);
}
