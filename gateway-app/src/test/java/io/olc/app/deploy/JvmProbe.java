package io.olc.app.deploy;

import java.io.IOException;
import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.jar.Attributes;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;

/** Stands in for the gateway's jar, which is built after the tests, and prints one line about its JVM. */
public final class JvmProbe {
    private JvmProbe() {}

    public static void main(String[] args) {
        if (args[0].equals(System.getenv("PROBE_FAILS"))) {
            System.exit(1);
        }
        System.out.println(args[0] + " with "
                + ManagementFactory.getGarbageCollectorMXBeans().get(0).getName() + " and MiB: "
                + (Runtime.getRuntime().maxMemory() >> 20));
    }

    static void writeJar(Path file) throws IOException {
        Manifest manifest = new Manifest();
        manifest.getMainAttributes().put(Attributes.Name.MANIFEST_VERSION, "1.0");
        manifest.getMainAttributes().put(Attributes.Name.MAIN_CLASS, JvmProbe.class.getName());
        String entry = JvmProbe.class.getName().replace('.', '/') + ".class";
        try (JarOutputStream jar = new JarOutputStream(Files.newOutputStream(file), manifest);
                InputStream code = JvmProbe.class.getResourceAsStream("/" + entry)) {
            jar.putNextEntry(new JarEntry(entry));
            code.transferTo(jar);
        }
    }
}
