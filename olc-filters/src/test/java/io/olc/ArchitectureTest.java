package io.olc;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.fields;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
    private static final List<String> LAYERS = List.of(
            "model",
            "state",
            "redis",
            "llm",
            "adaptive",
            "pool",
            "tenant",
            "limit",
            "session",
            "admission",
            "rule",
            "usage",
            "config",
            "decision",
            "notify",
            "call",
            "proxy",
            "filter",
            "boot",
            "replay");

    private static final JavaClasses MAIN = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .withImportOption(location -> !location.contains("/io/olc/testing/"))
            .importPackages("io.olc");

    private static String[] packages(List<String> layers) {
        return layers.stream().map(layer -> "io.olc." + layer + "..").toArray(String[]::new);
    }

    @Test
    void everyClassIsInALayer() {
        classes().should().resideInAnyPackage(packages(LAYERS)).check(MAIN);
    }

    @Test
    void aLayerUsesOnlyThoseBeforeIt() {
        for (int i = 1; i < LAYERS.size(); i++) {
            noClasses()
                    .that()
                    .resideInAnyPackage(packages(LAYERS.subList(0, i)))
                    .should()
                    .dependOnClassesThat()
                    .resideInAnyPackage(packages(LAYERS.subList(i, LAYERS.size())))
                    .check(MAIN);
        }
    }

    @Test
    void onlyFilterAndBootSeeTheExchange() {
        noClasses()
                .that()
                .resideOutsideOfPackages("io.olc.filter..", "io.olc.boot..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("org.springframework.web.server..")
                .check(MAIN);
    }

    @Test
    void aDecisionAndAllBelowItSeeNoRequestOrResponse() {
        noClasses()
                .that()
                .resideInAnyPackage(packages(LAYERS.subList(0, LAYERS.indexOf("call"))))
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("org.springframework.http.server.reactive..")
                .check(MAIN);
        noClasses()
                .that()
                .resideInAPackage("io.olc.decision..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("io.netty.channel..")
                .check(MAIN);
    }

    @Test
    void packagesAreSmallAndNoNameOccursTwice() throws IOException {
        List<Path> sources = new ArrayList<>();
        for (String module : List.of("olc-filters", "gateway-app", "bench", "test-redis")) {
            try (Stream<Path> files = Files.walk(Path.of("..", module, "src"))) {
                files.filter(file -> file.getFileName().toString().matches("[A-Z]\\w*\\.java"))
                        .forEach(sources::add);
            }
        }

        assertThat(sources)
                .hasSizeGreaterThan(100)
                .extracting(Path::getFileName)
                .doesNotHaveDuplicates();
        assertThat(sources.stream().collect(Collectors.groupingBy(Path::getParent)))
                .allSatisfy((folder, files) ->
                        assertThat(files).as(folder.toString()).hasSizeLessThan(25));
    }

    @Test
    void staticFieldsAreFinal() {
        fields().that()
                .areStatic()
                .and()
                .doNotHaveModifier(JavaModifier.SYNTHETIC)
                .should()
                .beFinal()
                .check(MAIN);
    }

    @Test
    void staticFieldsHoldNothingMadeToBeChanged() throws ReflectiveOperationException {
        String mutable =
                "java\\.util\\.(concurrent\\..*|(Linked)?Hash(Map|Set)|Tree(Map|Set)|ArrayList|ArrayDeque|LinkedList)|java\\.lang\\.(StringBuilder|ThreadLocal.*)|com\\.github\\.benmanes\\..*";
        for (var type : MAIN) {
            for (var field : type.getFields()) {
                if (field.getModifiers().contains(JavaModifier.STATIC)) {
                    var reflected = field.reflect();
                    reflected.setAccessible(true);
                    assertThat(reflected.get(null).getClass().getName())
                            .as(field.getFullName())
                            .doesNotMatch(mutable);
                }
            }
        }
    }
}
