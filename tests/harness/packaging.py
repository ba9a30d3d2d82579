"""The test programs as services ship them: shaded, as a Spring Boot fat jar, or as an agent."""

import shutil
import zipfile
from dataclasses import dataclass

from harness.java import Programs, digest, jars, maven, pom
from harness.paths import BUILD
from harness.tools import once

JAR_PLUGIN = "org.apache.maven.plugins:maven-jar-plugin:3.4.1"
SHADE_PLUGIN = "org.apache.maven.plugins:maven-shade-plugin:3.6.0"


def built(programs, how, fill, name="app.jar"):
    """The jar of this name that fill(directory) leaves."""

    def build(directory):
        directory.mkdir()
        fill(directory)

    return once(BUILD / "programs" / digest(programs.classes(), how, name), build) / name


@dataclass(frozen=True)
class Shaded(Programs):
    """One jar from the Maven Shade plug-in, in which each (package, new package) of `moves` is relocated."""

    moves: tuple = ()

    def class_path(self):
        def shade(directory):
            shutil.copytree(self.classes(), directory / "target" / "classes")
            relocations = "".join(
                f"<relocation><pattern>{old}</pattern><shadedPattern>{new}</shadedPattern></relocation>"
                for old, new in self.moves
            )
            group, artifact, version = SHADE_PLUGIN.split(":")
            plugin = (
                f"<groupId>{group}</groupId><artifactId>{artifact}</artifactId><version>{version}</version>"
                f"<configuration><outputFile>app.jar</outputFile><relocations>{relocations}</relocations></configuration>"
            )
            build = f"<build><plugins><plugin>{plugin}</plugin></plugins></build>"
            (directory / "pom.xml").write_text(pom(self.coordinates, build))
            maven(directory, f"{JAR_PLUGIN}:jar", f"{SHADE_PLUGIN}:shade")

        return str(built(self, "shaded", shade))


def shaded(programs, *moves):
    return Shaded(**vars(programs), moves=moves)


def write_jar(path, manifest, classes, prefix=""):
    """Returns the jar, still open. Nothing is compressed, which a jar inside it could not be."""
    jar = zipfile.ZipFile(path, "w")
    jar.writestr("META-INF/MANIFEST.MF", "".join(f"{name}: {value}\n" for name, value in manifest.items()))
    for entry in [classes, *sorted(classes.rglob("*"))] if prefix else sorted(classes.rglob("*")):
        jar.write(entry, f"{prefix}{entry.relative_to(classes)}")
    return jar


def boot_jar(programs, main, boot_version, name="app.jar"):
    def pack(directory):
        manifest = {"Main-Class": "org.springframework.boot.loader.launch.JarLauncher", "Start-Class": main}
        (loader,) = jars(f"org.springframework.boot:spring-boot-loader:{boot_version}")
        with write_jar(directory / name, manifest, programs.classes(), "BOOT-INF/classes/") as jar:
            for library in jars(*programs.coordinates):
                jar.write(library, f"BOOT-INF/lib/{library.name}")
            with zipfile.ZipFile(loader) as launcher:
                for entry in launcher.namelist():
                    if entry.startswith(("org/", "META-INF/services/")):
                        jar.writestr(entry, launcher.read(entry))

    return built(programs, ("boot", main, boot_version), pack, name)


def agent_jar(programs, premain):
    def pack(directory):
        libraries = [shutil.copy(library, directory) and library.name for library in jars(*programs.coordinates)]
        manifest = {"Premain-Class": premain, "Class-Path": " ".join(libraries)}
        write_jar(directory / "app.jar", manifest, programs.classes()).close()

    return built(programs, ("agent", premain), pack)
