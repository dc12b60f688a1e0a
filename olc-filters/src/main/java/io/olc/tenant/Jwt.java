package io.olc.tenant;

import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.crypto.factories.DefaultJWSVerifierFactory;
import com.nimbusds.jose.jwk.AsymmetricJWK;
import com.nimbusds.jose.jwk.JWK;
import com.nimbusds.jwt.JWTClaimsSet;
import com.nimbusds.jwt.SignedJWT;
import io.olc.model.ErrorCode;
import io.olc.model.Refusal;
import io.olc.model.RefusedException;
import io.olc.model.settings.IdentityConfig;
import java.text.ParseException;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** A JWT whose claims suit the gateway. Nothing in it is to be believed until {@link #isSignedBy} says so. */
record Jwt(SignedJWT jwt, JsonNode payload, long expiresMillis) {
    // A token fresh from an issuer whose clock is ahead.
    private static final long NOT_BEFORE_LEEWAY_MILLIS = 60_000;

    /**
     * Not with Nimbus's claims verifier, whose one leeway would also keep an expired token good.
     *
     * @throws RefusedException if no signature could make it good
     */
    static Jwt read(String text, IdentityConfig.Jwt config, long nowMillis) {
        try {
            SignedJWT jwt = SignedJWT.parse(text);
            JWSAlgorithm algorithm = jwt.getHeader().getAlgorithm();
            require(
                    JWSAlgorithm.Family.RSA.contains(algorithm) || JWSAlgorithm.Family.EC.contains(algorithm),
                    "is not signed with RSA or ECDSA");
            JWTClaimsSet claims = jwt.getJWTClaimsSet();
            require(config.issuer().equals(claims.getIssuer()), "is from another issuer");
            require(claims.getAudience().contains(config.audience()), "is for another audience");
            require(claims.getExpirationTime() != null, "has no expiry");
            long expiresMillis = claims.getExpirationTime().toInstant().toEpochMilli();
            require(nowMillis < expiresMillis, "has expired");
            require(
                    claims.getNotBeforeTime() == null
                            || claims.getNotBeforeTime().toInstant().toEpochMilli()
                                    <= nowMillis + NOT_BEFORE_LEEWAY_MILLIS,
                    "is not valid yet");
            return new Jwt(jwt, JsonMapper.shared().readTree(jwt.getPayload().toBytes()), expiresMillis);
        } catch (ParseException | JacksonException e) {
            throw refused("is not a signed JWT");
        }
    }

    static RefusedException refused(String reason) {
        return Refusal.of(ErrorCode.INVALID_API_KEY, "The token " + reason + ".")
                .toException();
    }

    private static void require(boolean condition, String otherwise) {
        if (!condition) {
            throw refused(otherwise);
        }
    }

    JWSHeader header() {
        return jwt.getHeader();
    }

    boolean isSignedBy(JWK key) {
        try {
            return key instanceof AsymmetricJWK pair
                    && jwt.verify(new DefaultJWSVerifierFactory().createJWSVerifier(header(), pair.toPublicKey()));
        } catch (JOSEException e) {
            return false;
        }
    }

    /** The text of a claim, by name or JSON pointer, if it has exactly one value. */
    @Nullable
    String claim(String name) {
        JsonNode claim = name.startsWith("/") ? payload.at(name) : payload.path(name);
        JsonNode only = claim.isArray() && claim.size() == 1 ? claim.get(0) : claim;
        return only.isString() || only.isNumber() || only.isBoolean() ? only.asString() : null;
    }
}
