# The jar is the same on every platform, so it is built on the builder's own.
FROM --platform=$BUILDPLATFORM docker.io/library/maven:3.9-eclipse-temurin-17 AS build
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/root/.m2 \
    mvn --batch-mode --no-transfer-progress -Dmaven.test.skip -pl gateway-app -am package

FROM docker.io/library/eclipse-temurin:25-jre
RUN install -d -o 10001 -g 0 -m 0770 /var/lib/olc
COPY --from=build /src/gateway-app/target/olc-gateway.jar /opt/olc/olc-gateway.jar

# A JVM maps archived classes much faster than it reads them from the jar. This is not the newer AOT cache, which on
# JDK 25 holds machine code for the builder's CPU and can crash on another.
RUN ["java", "-XX:DumpLoadedClassList=/opt/olc/classes.list", "-jar", "/opt/olc/olc-gateway.jar", "rehearse"]
RUN ["java", "-Xshare:dump", "-XX:+UseG1GC", "-Xmx1g", "-XX:SharedClassListFile=/opt/olc/classes.list", \
     "-XX:SharedArchiveFile=/opt/olc/classes.jsa", "-cp", "/opt/olc/olc-gateway.jar"]

USER 10001:10001
ENV OLC_LISTEN_HOST=0.0.0.0
EXPOSE 8080 9090

# With a read-only root, these are all that it writes to. Netty loads its native library from /tmp, so no noexec there.
WORKDIR /var/lib/olc
VOLUME ["/var/lib/olc", "/tmp"]

# Direct memory may grow as large as the heap: 35% of the limit each leaves 30% for the JVM itself.
# In a small container the JVM would choose the serial collector, whose pauses stall every stream. As a server it
# chooses G1, and still lets JAVA_TOOL_OPTIONS name another. A small young generation keeps garbage from filling the heap.
# Trimming hands back what the compiler freed. Standard output is for usage records alone.
ENTRYPOINT ["java", "-XX:MaxRAMPercentage=35", "-XX:+AlwaysActAsServerClassMachine", "-XX:MaxNewSize=64m", \
            "-XX:TrimNativeHeapInterval=5000", "-XX:+ExitOnOutOfMemoryError", \
            "-XX:SharedArchiveFile=/opt/olc/classes.jsa", \
            "-XX:+DisplayVMOutputToStderr", "-Xlog:all=off:stdout", "-Xlog:all=warning:stderr", \
            "-jar", "/opt/olc/olc-gateway.jar"]
CMD ["serve", "--config", "/etc/olc/olc.yaml"]
