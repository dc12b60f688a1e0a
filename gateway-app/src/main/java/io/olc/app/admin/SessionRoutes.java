package io.olc.app.admin;

import io.olc.session.HotSessions;
import reactor.netty.http.server.HttpServerRoutes;

/** Lists the sessions that call this replica most. */
final class SessionRoutes implements AdminRoutes {
    private static final int LISTED = 20;

    private final HotSessions sessions;

    SessionRoutes(HotSessions sessions) {
        this.sessions = sessions;
    }

    @Override
    public void addTo(HttpServerRoutes routes) {
        routes.get("/api/sessions/hottest", (request, response) -> AdminJson.reply(response, sessions.hottest(LISTED)));
    }
}
