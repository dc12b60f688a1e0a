package com.example.gateway;

import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

/** The tokens a day that each customer has bought. A real application would keep them in its database. */
@RestController
class Plans {
    private final Map<String, Long> dailyTokens = new ConcurrentSkipListMap<>(Map.of("acme", 1_000_000L));

    Map<String, Long> dailyTokens() {
        return dailyTokens;
    }

    @GetMapping("/plans/{customer}")
    long plan(@PathVariable String customer) {
        Long tokens = dailyTokens.get(customer);
        if (tokens == null) {
            throw new ResponseStatusException(HttpStatus.NOT_FOUND);
        }
        return tokens;
    }
}
