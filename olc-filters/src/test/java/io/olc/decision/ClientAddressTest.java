package io.olc.decision;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.util.NetUtil;
import io.olc.model.Cidr;
import java.net.InetSocketAddress;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.http.HttpHeaders;

class ClientAddressTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            192.0.2.9 | 192.0.2.1                      | 192.0.2.9
            10.0.0.1  | ''                             | 10.0.0.1
            10.0.0.1  | 192.0.2.7, 192.0.2.1, 10.0.0.2 | 192.0.2.1
            10.0.0.1  | 192.0.2.7;192.0.2.1            | 192.0.2.1
            10.0.0.1  | 192.0.2.7, unknown, 10.0.0.2   | 10.0.0.2
            10.0.0.1  | 192.0.2.1:4711                 | 192.0.2.1
            10.0.0.1  | [2001:DB8:0::1]:4711           | 2001:db8::1
            10.0.0.1  | 2001:db8::1                    | 2001:db8::1
            """)
    void believesOnlyTrustedProxies(String peer, String headerLines, String client) {
        HttpHeaders headers = new HttpHeaders();
        headers.addAll("X-Forwarded-For", List.of(headerLines.split(";", -1)));
        InetSocketAddress remote = new InetSocketAddress(NetUtil.createInetAddressFromIpAddressString(peer), 1);

        assertThat(ClientAddress.of(remote, headers::getOrEmpty, List.of(Cidr.parse("10.0.0.0/8")))
                        .ip())
                .isEqualTo(client);
    }
}
