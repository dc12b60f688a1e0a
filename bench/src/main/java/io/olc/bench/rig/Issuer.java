package io.olc.bench.rig;

import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.crypto.factories.DefaultJWSSignerFactory;
import com.nimbusds.jose.jwk.Curve;
import com.nimbusds.jose.jwk.JWK;
import com.nimbusds.jose.jwk.JWKSet;
import com.nimbusds.jose.jwk.gen.ECKeyGenerator;
import com.nimbusds.jose.jwk.gen.RSAKeyGenerator;
import com.nimbusds.jwt.JWTClaimsSet;
import com.nimbusds.jwt.SignedJWT;
import java.time.Duration;
import java.time.Instant;
import java.util.Date;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;
import reactor.core.publisher.Mono;
import reactor.netty.DisposableServer;
import reactor.netty.http.server.HttpServer;

/** A simulated identity provider, with an RSA key and an EC key. */
public final class Issuer implements AutoCloseable {
    private final JWKSet keys;
    private final DisposableServer server;

    public Issuer() throws JOSEException {
        keys = new JWKSet(List.<JWK>of(
                new RSAKeyGenerator(2048).keyID("RS256").generate(),
                new ECKeyGenerator(Curve.P_256).keyID("ES256").generate()));
        server = HttpServer.create()
                .host("127.0.0.1")
                .handle((request, response) -> response.sendString(Mono.just(keys.toString())))
                .bindNow();
    }

    private String url() {
        return "http://127.0.0.1:" + server.port();
    }

    public String settings() {
        return "jwt: {issuer: '%1$s', jwks-url: '%1$s/keys', audience: llm, tenant-claim: team}\n".formatted(url());
    }

    /** An Authorization header with a new token, which lists so many groups. */
    public String authorization(JWSAlgorithm algorithm, String team, int groups) {
        var token = new SignedJWT(
                new JWSHeader.Builder(algorithm).keyID(algorithm.getName()).build(),
                new JWTClaimsSet.Builder()
                        .issuer(url())
                        .audience("llm")
                        .subject(UUID.randomUUID().toString())
                        .claim("team", team)
                        .claim(
                                "groups",
                                IntStream.range(0, groups)
                                        .mapToObj(i -> UUID.randomUUID().toString())
                                        .toList())
                        .expirationTime(Date.from(Instant.now().plus(Duration.ofDays(1))))
                        .build());
        try {
            token.sign(
                    new DefaultJWSSignerFactory().createJWSSigner(keys.getKeyByKeyId(algorithm.getName()), algorithm));
        } catch (JOSEException e) {
            throw new IllegalStateException(e);
        }
        return "Bearer " + token.serialize();
    }

    @Override
    public void close() {
        server.disposeNow();
    }
}
