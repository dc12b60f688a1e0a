<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.olc</groupId>
    <artifactId>olc-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>bench</artifactId>
  <name>bench</name>
  <description>The benchmarks behind bin/bench; not shipped</description>

  <dependencies>
    <dependency>
      <groupId>io.olc</groupId>
      <artifactId>gateway-app</artifactId>
      <version>${project.version}</version>
    </dependency>
    <!-- For stock Spring Cloud Gateway's Prometheus endpoint. -->
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-starter-actuator</artifactId>
      <scope>runtime</scope>
    </dependency>
  </dependencies>

  <profiles>
    <!-- What only a run needs. bin/bench turns this on. -->
    <profile>
      <id>bench</id>
      <dependencies>
        <dependency>
          <groupId>tools.profiler</groupId>
          <artifactId>async-profiler</artifactId>
          <version>4.2</version>
          <scope>runtime</scope>
        </dependency>
        <!-- For stock's RequestRateLimiter alone. This scope keeps it off every other class path. -->
        <dependency>
          <groupId>org.springframework.boot</groupId>
          <artifactId>spring-boot-starter-data-redis-reactive</artifactId>
          <scope>provided</scope>
        </dependency>
      </dependencies>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-dependency-plugin</artifactId>
            <executions>
              <execution>
                <id>redis-starter</id>
                <phase>package</phase>
                <goals>
                  <goal>build-classpath</goal>
                </goals>
                <configuration>
                  <includeScope>provided</includeScope>
                  <outputFile>${project.build.directory}/redis-starter-classpath</outputFile>
                </configuration>
              </execution>
              <execution>
                <phase>package</phase>
                <goals>
                  <goal>build-classpath</goal>
                </goals>
                <configuration>
                  <includeScope>runtime</includeScope>
                  <outputFile>${project.build.directory}/classpath</outputFile>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
